# `basic`, with a sharper lexicon, phrases, noise on the sources that come from them, and Muon.
base: basic
lexicon: {refinements: 2, phrases: 3000, insertions: 1}
back_translation:
  noise: {shuffle: 3, drop: 0.05, blank: 0, unit: word}
optimizer: {muon: 0.5}

# About ten minutes on two cores.
small:
  model: {dropout: 0}
  denoising: {batch_tokens: 100}
  back_translation:
    batch_tokens: 700
    word_by_word: [[0.6, 1], [0.6, 0.4]]  # The lexicon keeps the model from drifting.
    noisy: [[0.6, 1], [0.6, 0]]
  optimizer: {rate: 0.005, scale: 1, cooldown: 0.7}
  train: {steps: 1000}

paper:
  back_translation: {noisy: [[0.03, 1], [0.03, 0]]}
