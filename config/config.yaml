name: simulated
seed: 1
