title: Does another λ help?
pairs: [de-en, ru-en]
# The settings and the baseline are those of the table `verdict`, which has λ = 1.
set:
  text.check_meaning: false  # The table compares the models alone.
  # These keys shorten `quick`, and give it padded batches, the full softmax and back-translation
  # inside the step.
  train.steps: 450
  train.buckets: 2
  train.packing: 0
  train.sampled_softmax: 0
  train.checkpoint_every: 150
  train.validate_every: 450  # Validating only once keeps model selection from adding noise.
  back_translation.mode: live
  back_translation.ahead: 10
  train.checkpoints_kept: 3
groups:
  - - {name: No regularizer}
    - {name: "GAN, λ = 0.1", reg: gan, set: {reg.weight: 0.1}}
    - {name: "GAN, annealed λ", reg: gan, set: {reg.weight: [[0, 0], [0.666667, 1]]}}
    # At this λ, the regularizer's gradient is about as large as that of Eq. 3.
    - {name: "Naive, λ = 30", reg: naive, set: {reg.weight: 30}}
    - {name: "BOW, λ = 30", reg: bow, set: {reg.weight: 30}}
