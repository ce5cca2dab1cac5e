# Table 1 of Ai & Fang: the model of Lample et al. 2018, started from fastText and VecMap.
text: {tokenizer: moses, vocabulary: joint_bpe, max_tokens: 100}
lexicon: {method: vecmap}
model: {norm: post, language: tokens, embeddings: untied, language_specific_layers: 1}
denoising:
  noise: {blank: 0.2, unit: word}

small:
  text: {vocabulary_size: 6000, max_tokens: 30}
  model: {width: 128, layers: 2, heads: 4, feed_forward: 512}
  denoising: {batch_tokens: 400}
  back_translation: {batch_tokens: 400}
  agreement: {pairs: 1000, refresh: 200, hidden: 256}
  optimizer: {scale: 0.4, warmup: 200, cooldown: 0.5}
  train: {steps: 2000, validate_every: 500, checkpoint_every: 250}

paper:
  text: {vocabulary_size: 60000}
  lexicon: {size: 20000}
  model: {width: 512, layers: 4, heads: 8, feed_forward: 2048}
  train: {buckets: 8}
