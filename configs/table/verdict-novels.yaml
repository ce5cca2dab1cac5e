# Every run starts from one model, which has learned from the teacher's pairs alone:
#   python -m unmt_tf.train --corpus novels --recipe teacher --reg none --run runs/student \
#     --set back_translation.word_by_word=1 --set train.steps=1000
title: Do the regularizers help when the model makes all synthetic sources?
pairs: [de-en]
set:
  text.check_meaning: false  # The table compares the models alone.
  data.corpus: novels
  train.init: runs/student
  back_translation.word_by_word: 0
  optimizer.scale: [[0, 0.05], [0.1, 0.5]]
  train.steps: 500
  train.validate_every: 500  # Validating only once keeps model selection from adding noise.
groups:
  - - {name: Baseline, recipe: teacher}
    - {name: Naive, recipe: teacher, reg: naive}
    - {name: Auto-encoder, recipe: teacher, reg: autoencoder}
    - {name: GAN, recipe: teacher, reg: gan}
    - {name: BOW, recipe: teacher, reg: bow}
