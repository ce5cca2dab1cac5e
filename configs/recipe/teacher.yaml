# For texts of millions of words, on any topics. A phrase-based system learns from all of the text,
# and its translations are the model's first synthetic sources.
base: basic
text: {tokenizer: prose, check_meaning: true}
lexicon: {method: teacher}
optimizer: {muon: 0.5}

small:
  text: {vocabulary_size: 5000, max_tokens: 24}
  model: {dropout: 0}
  denoising: {weight: 0}
  back_translation:
    batch_tokens: 1000
    mode: online  # A CPU generates much faster in large batches than inside the step.
    ahead: 50
    word_by_word: [[0.4, 1], [0.4, 0.3]]
  optimizer: {rate: 0.005, scale: [[0, 0.2], [0.03, 1]], cooldown: 0.7}
  train:
    steps: 2400
    max_passes: 20
    buckets: 1
    packing: 48
    sampled_softmax: 1024
    validate_every: 2400
    checkpoint_every: 250
