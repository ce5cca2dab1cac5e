title: "Ai & Fang, Table 3: a random start"
pairs: [de-en]
metrics: [bleu_paper]
published_on: they are Ai & Fang's, from full-size training on WMT News Crawl
groups:
  - - name: "Random"
      recipe: random
      published: {bleu_paper: {de-en: 20.99, en-de: 17.01}}
    - name: "+Naive, λ = 1"
      recipe: random
      reg: naive
      set: {reg.weight: 1}
      published: {bleu_paper: {de-en: 21.11, en-de: 17.36}}
    - name: "+Auto-encoder, λ = 1"
      recipe: random
      reg: autoencoder
      set: {reg.weight: 1}
      published: {bleu_paper: {de-en: 21.23, en-de: 17.51}}
    - name: "+GAN, λ = 1"
      recipe: random
      reg: gan
      set: {reg.weight: 1}
      published: {bleu_paper: {de-en: 21.61, en-de: 17.96}}
    - name: "+BOW, λ = 1"
      recipe: random
      reg: bow
      set: {reg.weight: 1}
      published: {bleu_paper: {de-en: 21.39, en-de: 17.71}}
    - name: "+Naive, annealed λ"
      recipe: random
      reg: naive
      published: {bleu_paper: {de-en: 22.03, en-de: 17.85}}
    - name: "+Auto-encoder, annealed λ"
      recipe: random
      reg: autoencoder
      published: {bleu_paper: {de-en: 22.33, en-de: 18.18}}
    - name: "+GAN, annealed λ"
      recipe: random
      reg: gan
      published: {bleu_paper: {de-en: 22.81, en-de: 18.62}}
    - name: "+BOW, annealed λ"
      recipe: random
      reg: bow
      published: {bleu_paper: {de-en: 22.62, en-de: 18.31}}
