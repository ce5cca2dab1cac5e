# Every run starts from the default model, which has learned from the lexicon's sources alone:
#   python -m unmt_tf.train --pair dsb-hsb --corpus sorbian --reg none --run runs/editor
title: Do the regularizers help between close languages, when the model makes all synthetic sources?
pairs: [dsb-hsb]
set:
  text.check_meaning: false  # The table compares the models alone.
  data.corpus: sorbian
  train.init: runs/editor
  back_translation.word_by_word: 0
  optimizer.scale: [[0, 0.05], [0.1, 0.5]]
  train.steps: 500
groups:
  - - {name: Baseline, recipe: related}
    - {name: Naive, recipe: related, reg: naive}
    - {name: Auto-encoder, recipe: related, reg: autoencoder}
    - {name: GAN, recipe: related, reg: gan}
    - {name: BOW, recipe: related, reg: bow}
