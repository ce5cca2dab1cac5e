# Table 2 of Ai & Fang: mBART (Liu et al. 2020). The model restores shuffled text with gaps.
base: xlm
model: {norm: pre, norm_epsilon: 1.0e-5, language: tokens}
pretraining: {objective: mbart, rate: 0.35, span: 3.5}

small:
  pretraining: {steps: 600, batch_tokens: 800}
  close:
    # With less masking, a run this short learns to copy, and little about the words.
    pretraining: {steps: 3000, rate: 0.6}

paper:
  model: {heads: 16}
  pretraining: {window: 510}
