small:
  model: {width: 128, layers: 2, heads: 4, feed_forward: 512}
  denoising: {batch_tokens: 200}
  back_translation: {batch_tokens: 600, word_by_word: [[0.3, 1], [0.3, 0]]}
  optimizer: {scale: 0.4, warmup: 200, cooldown: 0.5}
  train: {steps: 2000}
