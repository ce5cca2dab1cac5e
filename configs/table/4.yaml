title: "Ai & Fang, Table 4: vocabularies"
pairs: [de-en]
metrics: [bleu_paper]
published_on: they are Ai & Fang's, from full-size training on WMT News Crawl
groups:
  - - name: "BPE-ENDE"
      recipe: xlm
      published: {bleu_paper: {de-en: 33.81, en-de: 26.32}}
    - name: "BPE-ENDE +GAN"
      recipe: xlm
      reg: gan
      published: {bleu_paper: {de-en: 34.94, en-de: 27.12}}
    - name: "BPE-ENDE +BOW"
      recipe: xlm
      reg: bow
      published: {bleu_paper: {de-en: 34.73, en-de: 26.90}}
  - - name: "Word-ENDE"
      recipe: xlm
      set: {text.vocabulary: words}
      published: {bleu_paper: {de-en: 33.04, en-de: 25.67}}
    - name: "Word-ENDE +GAN"
      recipe: xlm
      reg: gan
      set: {text.vocabulary: words}
      published: {bleu_paper: {de-en: 34.21, en-de: 26.48}}
    - name: "Word-ENDE +BOW"
      recipe: xlm
      reg: bow
      set: {text.vocabulary: words}
      published: {bleu_paper: {de-en: 33.83, en-de: 26.21}}
  - - name: "BPE-UBWE"
      recipe: ubwe
      published: {bleu_paper: {de-en: 21.34, en-de: 17.89}}
    - name: "BPE-UBWE +GAN"
      recipe: ubwe
      reg: gan
      published: {bleu_paper: {de-en: 24.12, en-de: 19.87}}
    - name: "BPE-UBWE +BOW"
      recipe: ubwe
      reg: bow
      published: {bleu_paper: {de-en: 23.87, en-de: 19.22}}
  - - name: "Word-UBWE"
      recipe: ubwe
      set: {text.vocabulary: words}
      published: {bleu_paper: {de-en: 21.12, en-de: 17.65}}
    - name: "Word-UBWE +GAN"
      recipe: ubwe
      reg: gan
      set: {text.vocabulary: words}
      published: {bleu_paper: {de-en: 23.94, en-de: 19.62}}
    - name: "Word-UBWE +BOW"
      recipe: ubwe
      reg: bow
      set: {text.vocabulary: words}
      published: {bleu_paper: {de-en: 23.71, en-de: 19.43}}
