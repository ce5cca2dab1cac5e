title: What each part of quick adds
pairs: [fr-en, ro-en]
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
groups:
  - - {name: quick, reg: bow}
    - {name: No refinement, reg: bow, set: {lexicon.refinements: 0}}
    - {name: No phrases, reg: bow, set: {lexicon.phrases: 0}}
    - {name: No insertions, reg: bow, set: {lexicon.insertions: 0}}
    - {name: No noise on sources, reg: bow, set: {back_translation.noisy: 0}}
    - {name: Adam alone, reg: bow, set: {optimizer.muon: 0}}
    - {name: "4,000 pieces", reg: bow, set: {text.vocabulary_size: 4000}}
    - name: No lexicon sources in the second half
      reg: bow
      set: {back_translation.word_by_word: [[0.5, 1], [0.5, 0]]}
    - {name: No cool-down halfway, reg: bow, set: {optimizer.scale: 1, optimizer.cooldown: 0.7}}
