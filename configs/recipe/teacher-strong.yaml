# This is `teacher` with a deeper model and more words, which trains for about an hour on two cores.
base: teacher

small:
  text: {vocabulary_size: 8000}
  teacher: {sentences: 400000}
  model: {layers: 3}
  back_translation:
    batch_tokens: 1500
    word_by_word: [[0.25, 1], [0.25, 0.3]]
  train: {steps: 5000, sampled_softmax: 1536, validate_every: 5000}
