# For tens of thousands of sentence pairs, or for those that --via makes. The model reads rare words
# as the lexicon translates them, and learns from the pairs and from back-translation.
base: basic
text:
  vocabulary: joint_bpe
  lower: true
  categories: true
  copy_names: true
  min_count: 2
  check_meaning: true
lexicon: {method: alignment, size: 1500}
model: {embedding_init: xavier}
denoising: {weight: 0}
optimizer: {muon: 0.5}

small:
  text: {vocabulary_size: 5000, max_tokens: 24, max_lines: 100000}
  model: {dropout: 0}
  parallel: {batch_tokens: 900}
  back_translation:
    batch_tokens: 400
    mode: online
    ahead: 200
    word_by_word: [[0.25, 1], [0.25, 0]]
  optimizer: {rate: 0.005, scale: [[0, 0.2], [0.03, 1]], cooldown: 0.7}
  train:
    steps: 3000
    max_passes: 20
    buckets: 1
    packing: 48
    sampled_softmax: 1024
    validate_every: 100000
    checkpoint_every: 250

paper:
  parallel: {batch_tokens: 4000}
  back_translation: {mode: online, ahead: 200}
