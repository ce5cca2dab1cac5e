# This is `related` with a deeper model, which trains for about an hour on two cores.
base: related

small:
  model: {layers: 3, feed_forward: 512}
  back_translation: {batch_tokens: 1500}
  train: {steps: 6000}
