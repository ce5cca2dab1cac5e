# For close languages. A spelling model, learned from the two texts, makes a draft, and the model
# edits it. The model learns from real sentences that went to the other language and back.
base: basic
text: {vocabulary: joint_bpe, lower: true, categories: true, copy_names: true, check_meaning: true}
lexicon: {method: spelling}
model: {embedding_init: xavier}
denoising: {weight: 0}
optimizer: {muon: 0.5}
search: {beam: 1}  # Edits of a draft are so local that a wider beam finds no better ones.

small:
  text: {vocabulary_size: 2000, max_tokens: 20}
  model: {dropout: 0, feed_forward: 256}
  back_translation: {batch_tokens: 1000, mode: online, ahead: 50, word_by_word: 1}
  optimizer: {rate: 0.005, scale: [[0, 0.2], [0.03, 1]], cooldown: 0.7}
  train:
    steps: 1500
    max_passes: 20
    label_smoothing: 0
    buckets: 1
    packing: 48
    validate_every: 100000  # A round trip favours a model that edits nothing, so the last is kept.
    checkpoint_every: 250

paper:
  back_translation: {mode: online, word_by_word: 1}
