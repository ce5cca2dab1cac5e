# RWTH at WMT18: train on word-by-word translations for an epoch, and retranslate after each one.
base: rwth-online
text: {vocabulary: words}
back_translation: {mode: batch, word_by_word: [[0.2, 1], [0.2, 0]]}
train: {epochs: 5}

small:
  train: {steps: 2500, validate_every: 500}

paper:
  train: {steps: 800000}
