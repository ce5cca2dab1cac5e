title: "RWTH: vocabularies"
pairs: [de-en]
metrics: [bleu, ter]
published_on: they are RWTH's, on newstest2018 after full-size training on WMT News Crawl
groups:
  - - name: "Batch, words"
      recipe: rwth-batch
      published: {bleu: {de-en: 18.1, en-de: 14.0}, ter: {de-en: 67.1, en-de: 77.0}}
    - name: "Batch, unshared words"
      recipe: rwth-batch
      set: {text.vocabulary: unshared_words}
      published: {bleu: {de-en: 17.2, en-de: 13.6}, ter: {de-en: 67.8, en-de: 77.2}}
  - - name: "Online, words"
      recipe: rwth-online
      set: {text.vocabulary: words}
      published: {bleu: {de-en: 14.2, en-de: 10.6}, ter: {de-en: 71.0, en-de: 81.5}}
    - name: "Online, unshared words"
      recipe: rwth-online
      set: {text.vocabulary: unshared_words}
      published: {bleu: {de-en: 13.2, en-de: 9.7}, ter: {de-en: 73.1, en-de: 81.9}}
    - name: "Online, BPE 20k"
      recipe: rwth-online
      set: {text.vocabulary_size: 20000}
      published: {bleu: {de-en: 13.6, en-de: 10.8}, ter: {de-en: 73.9, en-de: 81.1}}
    - name: "Online, BPE 50k"
      recipe: rwth-online
      set: {text.vocabulary_size: 50000}
      published: {bleu: {de-en: 15.4, en-de: 12.0}, ter: {de-en: 70.8, en-de: 79.5}}
