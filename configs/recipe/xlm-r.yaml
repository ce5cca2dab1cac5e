# This recipe is not in the paper. It uses XLM-R's public weights, and so outside text, instead of
# pre-training. Their first layers initialize the encoder and the decoder, and decide their width.
base: xlm
data: {pretrained: FacebookAI/xlm-roberta-base}

small:
  text: {vocabulary_size: 8000}
  model: {layers: 1}
  back_translation: {batch_tokens: 300, word_by_word: [[0.6, 1], [0.6, 0]]}
  denoising: {batch_tokens: 100}
  optimizer: {scale: 0.1, warmup: 80}
  train: {steps: 1000, validate_every: 1000, checkpoint_every: 50}
