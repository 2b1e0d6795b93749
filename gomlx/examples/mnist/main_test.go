package main

import "testing"

func TestTheNetworkLearnsTheTinyShapes(t *testing.T) {
	const tiny = "../../../testdata/tiny"
	accuracy, err := run(t.Context(), tiny, tiny, 200)
	if err != nil || accuracy < 0.5 {
		t.Fatalf("got an accuracy of %v where chance is 0.25, and the error %v", accuracy, err)
	}
}
