# Table 1 of Ai & Fang: the model of Lample et al. 2018, started from fastText and VecMap.
text: {tokenizer: moses, vocabulary: joint_bpe, max_tokens: 100}
lexicon: {method: vecmap}
model: {norm: post, language: tokens, embeddings: untied, language_specific_layers: 1}
denoising:
  noise: {blank: 0.2, unit: word}

# This size keeps the method: only the mapped vectors link the languages, and the model makes every
# synthetic source. Its other settings were tuned on Multi30k's dev set, without a regularizer.
small:
  text: {vocabulary_size: 10000, max_tokens: 30}
  lexicon: {size: 1500}  # Rarer words' vectors are poor, and can lead VecMap to a wrong mapping.
  model:
    width: 128
    layers: 2
    heads: 4
    feed_forward: 512
    dropout: 0
    language_specific_layers: 0  # One would be half of the model, which then learns more slowly.
  denoising: {batch_tokens: 300, weight: [[0.1, 1], [0.35, 0.2], [1, 0]]}
  back_translation: {batch_tokens: 500, mode: online, ahead: 20}
  agreement: {pairs: 1000, refresh: 200, hidden: 256}
  # At a higher rate, Adam wipes out the mapped vectors before the model has learned to use them.
  # The scale also suits Vaswani's schedule, which is used if you set `optimizer.warmup`.
  optimizer: {rate: 0.0025, muon: 2.5, scale: [[0, 0.02], [0.03, 0.4]], cooldown: 0.6}
  train:
    steps: 1600  # Twice as many steps barely raise the dev score.
    buckets: 1
    packing: 48
    sampled_softmax: 1024
    validate_every: 800
    checkpoint_every: 400

  # Between close languages, this follows `xlm`, but the mapped vectors allow a larger vocabulary.
  close:
    text: {vocabulary_size: 4000, min_share: 0.1, lower: true, copy_names: true, max_tokens: 20}
    train:
      steps: 800
      validate_every: 100000  # A round trip favours a model that copies, so the last is kept.

paper:
  text: {vocabulary_size: 60000}
  lexicon: {size: 20000}
  model: {width: 512, layers: 4, heads: 8, feed_forward: 2048}
  train: {buckets: 8}
