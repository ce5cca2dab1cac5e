# RWTH at WMT18 (Graça et al. 2018): back-translate the next 10 mini-batches, then train on them.
text: {vocabulary: joint_bpe, lower: true, categories: true}
denoising:
  noise: {shuffle: 3, drop: 0.1, blank: 0, unit: word}
back_translation:
  mode: online
  ahead: 10
  noise: {shuffle: 3, drop: 0.1, blank: 0, unit: word}
optimizer: {beta1: 0.5, beta2: 0.999, epsilon: 1.0e-8}
train: {epochs: 3}

small:
  text: {vocabulary_size: 8000, copy_names: true}
  model: {width: 128, layers: 2, heads: 4, feed_forward: 512}
  denoising: {batch_sentences: 16}
  back_translation: {batch_sentences: 32}
  agreement: {pairs: 1000, refresh: 200, hidden: 256}
  optimizer: {rate: 0.0015, cooldown: 0.5}
  train: {steps: 2400, validate_every: 600, checkpoint_every: 250}

paper:
  text: {vocabulary_size: 50000, max_tokens: 50, max_lines: 5000000}
  lexicon: {method: vecmap, size: 20000}
  model: {width: 300, layers: 4, heads: 6, feed_forward: 2048}
  denoising: {batch_sentences: 32}
  back_translation: {batch_sentences: 32}
  adversarial: {hidden: 1024, layers: 3}
  optimizer: {rate: 0.0003}
  train: {steps: 500000, buckets: 8}

wmt:
  data: {years: [2014, 2015, 2016, 2017], sentences: 100000000, dev_set: wmt15, test_set: wmt18}
