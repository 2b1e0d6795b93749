package ops

func init() {
	Register[cache](Spec{
		Name:  "cache",
		Doc:   "Keeps each sample's image in memory, as far as memory_limit allows, so that later epochs skip the steps before it. Those must not be random.",
		Takes: pictures,
	})
}

type cache struct{}

func (*cache) Infer(in Field) (Field, error) { return in, nil }

func (*cache) Caches() {}
