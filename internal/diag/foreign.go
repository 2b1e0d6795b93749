package diag

import (
	"cmp"
	"slices"
)

// foreignOperators is advice for other libraries' transforms that are no operator here.
var foreignOperators = map[string]string{
	"totensor":       "normalize does that too, and with its defaults only that",
	"todtype":        "normalize does that too, and takes a dtype",
	"randomapply":    "give the step p, or give p to a one_of with a single choice",
	"randomchoice":   `did you mean "one_of"?`,
	"compose":        "list the steps one after another",
	"melspectrogram": "use spectrogram, and then mel",
	"amplitudetodb":  `did you mean "to_decibels"?`,
}

// foreignSettings is advice for other loaders' arguments at the top of a pipeline.
var foreignSettings = map[string]string{
	"shuffle":    "move it under source",
	"dataset":    `did you mean "source"?`,
	"transform":  `did you mean "graph"?`,
	"transforms": `did you mean "graph"?`,
	"steps":      `did you mean "graph"?`,
	"droplast":   "write last_batch: drop",
	"epochs":     "the caller chooses that, as with --epochs",
}

// SuggestOperator is Suggest for the name of a source or an operator.
func SuggestOperator(word string, choices []string) string {
	return cmp.Or(foreignOperators[loosen(word)], Suggest(word, choices))
}

// SuggestKey is Suggest for a key of a mapping.
func SuggestKey(word string, choices []string) string {
	if advice := foreignSettings[loosen(word)]; advice != "" && slices.Contains(choices, "graph") {
		return advice
	}
	return Suggest(word, choices)
}
