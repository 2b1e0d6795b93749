package ops

func init() {
	Register[Cache](Spec{
		Name:  "cache",
		Doc:   "Keeps each sample's image in memory, as far as memory_limit allows, so that later epochs skip the steps before it. Those must not be random.",
		Takes: pictures,
	})
}

// Cache marks where images are kept. The executor does the keeping.
type Cache struct{}

// Infer passes the field on.
func (*Cache) Infer(in Field) (Field, error) { return in, nil }
