# Not in the paper: XLM-R's public weights, and so outside text, in place of pre-training.
# They decide the width and the block style. Its first layers start both stacks.
base: xlm
data: {pretrained: FacebookAI/xlm-roberta-base}

small:
  text: {pieces: 8000}
  model: {layers: 1}
  back_translation: {batch_tokens: 300, word_by_word: [[0.75, 1], [0.75, 0]]}
  denoising: {batch_tokens: 100}
  optimizer: {scale: 0.1, warmup: 80}
  train: {steps: 400, validate_every: 400, checkpoint_every: 50}
