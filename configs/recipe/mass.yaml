# Table 2 of Ai & Fang: MASS (Song et al. 2019). The decoder restores a masked half of a sentence.
base: xlm
model: {language_specific_attention_output: true}
pretraining: {objective: mass, rate: 0.5}

small:
  pretraining: {steps: 600, batch_tokens: 800}
  close:
    pretraining:
      steps: 3000
      batch_tokens: 1000
      buckets: 3
      optimizer: {rate: 0.004, muon: 0.25}  # After XLM's rates, the model never learned to copy.
