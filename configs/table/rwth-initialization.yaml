title: "RWTH: embedding initialization"
pairs: [de-en]
metrics: [bleu, ter]
published_on: they are RWTH's, on newstest2018 after full-size training on WMT News Crawl
groups:
  - - name: "Online, random"
      recipe: rwth-online
      set: {model.embedding_init: normal}
      published: {bleu: {de-en: 4.9, en-de: 4.9}, ter: {de-en: 91.7, en-de: 96.5}}
    - name: "Online, monolingual"
      recipe: rwth-online
      set: {model.embedding_init: monolingual}
      published: {bleu: {de-en: 8.2, en-de: 5.9}, ter: {de-en: 85.7, en-de: 93.0}}
    - name: "Online, cross-lingual"
      recipe: rwth-online
      published: {bleu: {de-en: 15.4, en-de: 12.0}, ter: {de-en: 70.8, en-de: 79.5}}
    - name: "Online, cross-lingual, frozen"
      recipe: rwth-online
      set: {model.frozen: true}
      published: {bleu: {de-en: 15.1, en-de: 10.9}, ter: {de-en: 71.6, en-de: 78.9}}
  - - name: "Batch, random"
      recipe: rwth-batch
      set: {model.embedding_init: normal}
      published: {bleu: {de-en: 17.6, en-de: 13.7}, ter: {de-en: 68.2, en-de: 78.0}}
    - name: "Batch, monolingual"
      recipe: rwth-batch
      set: {model.embedding_init: monolingual}
      published: {bleu: {de-en: 17.2, en-de: 13.9}, ter: {de-en: 68.0, en-de: 76.9}}
    - name: "Batch, cross-lingual"
      recipe: rwth-batch
      published: {bleu: {de-en: 18.1, en-de: 14.0}, ter: {de-en: 67.1, en-de: 77.0}}
    - name: "Batch, cross-lingual, frozen"
      recipe: rwth-batch
      set: {model.frozen: true}
      published: {bleu: {de-en: 16.9, en-de: 12.6}, ter: {de-en: 71.5, en-de: 83.6}}
