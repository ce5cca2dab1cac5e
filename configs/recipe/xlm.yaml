# Table 2 of Ai & Fang: XLM (Conneau & Lample 2019). A masked language model is pre-trained, and
# initializes both the encoder and the decoder.
text: {tokenizer: moses, vocabulary: joint_bpe, max_tokens: 100}
model:
  norm: post
  norm_epsilon: 1.0e-12
  activation: gelu
  positions: learned
  scale_embeddings: false
  embedding_norm: true
  language: embedding
  attention_dropout: 0.1
  embedding_init: normal
pretraining: {objective: mlm, rate: 0.15}

# Pre-training this short links only close languages. For others, this size is initialized as
# `basic` is: with cross-lingual embeddings, and word-by-word sources at first.
small:
  text: {vocabulary_size: 6000, max_tokens: 30}
  model:
    width: 128
    layers: 2
    heads: 4
    feed_forward: 512
    embedding_init: vectors
    dropout: 0  # A run this short is far from overfitting, and dropout only slows it.
    attention_dropout: 0
  pretraining:
    steps: 1000
    window: 32
    batch_tokens: 1000
    optimizer: {scale: 0.4, warmup: 200, cooldown: 0.3}
  denoising: {batch_tokens: 200}
  back_translation: {batch_tokens: 600, word_by_word: [[0.3, 1], [0.3, 0]]}
  agreement: {pairs: 1000, refresh: 200, hidden: 256}
  optimizer: {scale: 0.4, warmup: 200, cooldown: 0.5}
  train: {steps: 1500, validate_every: 500, checkpoint_every: 250}

  # As in the paper, shared subwords are the only link, and the model makes every synthetic source.
  # These settings were tuned on the dev set of Lower and Upper Sorbian, without a regularizer.
  close:
    text: {vocabulary_size: 2000, min_share: 0.1, lower: true, copy_names: true, max_tokens: 20}
    model: {embedding_init: normal}
    pretraining:
      steps: 6000
      rate: 0.3
      optimizer: {rate: 0.006, muon: 0.5, scale: [[0, 0.1], [0.05, 1]], cooldown: 0.5}
    denoising:
      batch_tokens: 400
      noise: {blank: 0.05, drop: 0.05, shuffle: 2}
    back_translation: {batch_tokens: 500, word_by_word: 0, mode: online, ahead: 20}
    optimizer: {rate: 0.004, muon: 0.5, scale: [[0, 0.1], [0.03, 1]], cooldown: 0.6}
    train:
      steps: 800
      buckets: 1
      packing: 48
      validate_every: 100000  # A round trip favours a model that copies, so the last is kept.

paper:
  text: {vocabulary_size: 60000}
  lexicon: {size: 10000}
  model: {width: 1024, layers: 6, heads: 8, feed_forward: 4096}
  # With this scale, both phases peak at XLM's learning rate of 1e-4.
  pretraining:
    steps: 500000
    optimizer: {scale: 0.226}
  optimizer: {scale: 0.226}
  train: {buckets: 8}
