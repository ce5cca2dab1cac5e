# Table 3 of Ai & Fang: XLM's model from Xavier initialization. λ rises from 0 to 1 over the first
# two thirds, which is 200,000 steps at the paper's size. reg.weight=1 gives the table's other rows.
base: xlm
model: {embedding_init: xavier}
pretraining: {steps: 0}
reg: {weight: [[0, 0], [0.666667, 1]]}

small:
  back_translation: {word_by_word: 0}
  close:
    # A narrow model reads more text in the same time, and scores higher on the dev set.
    model: {width: 64, heads: 2, feed_forward: 256}
    optimizer: {rate: 0.008}
    # Without pre-training, only denoising teaches the model which subwords fit a context.
    denoising:
      batch_tokens: 1200
      noise: {blank: 0.4, drop: 0.02}
    back_translation: {batch_tokens: 250}
    train: {steps: 3400}
