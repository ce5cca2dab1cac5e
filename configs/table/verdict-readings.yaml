title: Does another reading of the equations help?
pairs: [de-en]
# The settings and the baseline are those of the table `verdict`.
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
    - {name: "Auto-encoder, literal", reg: autoencoder, set: {reg.variant: literal}}
    - {name: "GAN, literal", reg: gan, set: {reg.variant: literal}}
    - {name: "BOW, literal", reg: bow, set: {reg.variant: literal}}
    - {name: "BOW, fragment", reg: bow, set: {reg.variant: fragment}}
    - {name: "Naive, fragment", reg: naive, set: {reg.variant: fragment}}
