package assembly

type T struct{}
