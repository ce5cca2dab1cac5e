# `teacher` for about an hour on two cores: a deeper model, which goes on to its own back-translations.
base: teacher

small:
  teacher: {sentences: 400000}
  model: {layers: 3}
  back_translation:
    mode: online  # A CPU generates much faster in large batches than inside the step.
    ahead: 50
    word_by_word: [[0.3, 1], [0.3, 0.3]]
  train: {steps: 6000, buckets: 4, validate_every: 2000}
