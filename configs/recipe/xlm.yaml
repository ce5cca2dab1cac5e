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

# Pre-training this short finds no link between the languages, so this size is initialized as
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
