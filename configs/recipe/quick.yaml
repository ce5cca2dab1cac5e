# For small texts on the same topics. It adds to `basic` a refined lexicon, phrases, noise on the
# lexicon's translations, and the Muon optimizer.
base: basic
text: {check_meaning: true}
lexicon: {refinements: 2, phrases: 3000, insertions: 1}
back_translation:
  noise: {shuffle: 3, drop: 0.05, blank: 0, unit: word}
optimizer: {muon: 0.5}

# In the first half, the model learns from the lexicon's translations while the learning rate falls
# to zero, so that a settled model makes the first back-translations. In the second half, 40% of the
# sources still come from the lexicon, which keeps the model from drifting.
small:
  text: {vocabulary_size: 8000}
  model: {dropout: 0}
  denoising: {batch_tokens: 100, weight: 0.125}  # An eighth of the tokens, so an eighth of the weight.
  back_translation:
    batch_tokens: 800
    mode: online  # A CPU generates much faster in large batches than inside the step.
    ahead: 25
    word_by_word: [[0.5, 1], [0.5, 0.4]]
    noisy: [[0.5, 1], [0.5, 0]]
  optimizer: {rate: 0.005, scale: [[0.15, 1], [0.5, 0], [0.5, 0.6]], cooldown: 0.35}
  train:
    steps: 1600
    max_passes: 20
    buckets: 1
    packing: 48
    sampled_softmax: 1024
    validate_every: 800
    checkpoint_every: 200

paper:
  back_translation: {noisy: [[0.03, 1], [0.03, 0]]}
