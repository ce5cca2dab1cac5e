# Table 2 of Ai & Fang: MASS (Song et al. 2019). The decoder restores a masked half of a sentence.
base: xlm
model: {language_specific_attention_output: true}
pretraining: {objective: mass, rate: 0.5}

small:
  pretraining: {steps: 600, batch_tokens: 800}
