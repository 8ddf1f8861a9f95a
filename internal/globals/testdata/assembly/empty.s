// Its presence is enough.
