# `teacher` with a deeper model, for about an hour on two cores. It has not been tuned.
base: teacher

small:
  teacher: {sentences: 400000}
  model: {layers: 3}
  back_translation: {word_by_word: [[0.2, 1], [0.2, 0.3]]}
  train: {steps: 6000, validate_every: 2000}
