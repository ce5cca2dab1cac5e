# The training step of Ai & Fang (Eq. 6), started from a lexicon that is induced from co-occurrence.
# The first synthetic sources are its word-by-word translations, and the model makes the later ones.

small:
  model: {width: 128, layers: 2, heads: 4, feed_forward: 512}
  denoising: {batch_tokens: 200}
  back_translation: {batch_tokens: 600, word_by_word: [[0.2, 1], [0.2, 0]]}
  optimizer: {scale: 0.4, warmup: 200, cooldown: 0.5}
  train: {steps: 2500, max_passes: 20, validate_every: 500, checkpoint_every: 250}

# This is the four-layer model of Ai & Fang's Table 1, for GPUs. Its schedule has not been tuned.
paper:
  text: {vocabulary_size: 30000, max_tokens: 100}
  lexicon: {size: 10000}
  model: {width: 512, layers: 4, heads: 8, feed_forward: 2048}
  denoising: {batch_tokens: 2000}
  back_translation: {batch_tokens: 2000, word_by_word: [[0.03, 1], [0.03, 0]]}
  optimizer: {warmup: 5000}
  train: {steps: 300000, buckets: 8, validate_every: 5000, checkpoint_every: 1000}
