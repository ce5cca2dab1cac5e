MODEL_CARD = "model.json"


def find_model(x):
    pass
