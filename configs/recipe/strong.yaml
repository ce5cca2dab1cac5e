# This is `quick` with a deeper model, which trains for about an hour on two cores.
base: quick

small:
  model: {layers: 3, dropout: 0.1}
  denoising: {weight: 0.08}
  back_translation:
    batch_tokens: 1200
    mode: online  # A CPU generates much faster in large batches than inside the step.
    ahead: 50
    word_by_word: [[0.25, 1], [0.25, 0.4]]
    noisy: [[0.25, 1], [0.25, 0]]
  optimizer: {scale: [[0.08, 1], [0.25, 0], [0.25, 0.6]], cooldown: 0.6}
  train:
    steps: 3600
    max_passes: 20
    buckets: 3
    packing: 0
    sampled_softmax: 0
    validate_every: 900
    checkpoint_every: 100
