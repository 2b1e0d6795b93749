package diag

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

const maxListed = 20

// Suggest names the choice that a mistyped word probably meant, or else lists the choices.
func Suggest(word string, choices []string) string {
	if nearest := Nearest(word, choices); nearest != "" {
		return fmt.Sprintf("did you mean %q?", nearest)
	}
	switch {
	case len(choices) == 0:
		return "there are none to choose from"
	case len(choices) > maxListed:
		return fmt.Sprintf("choose from %s and %d more", strings.Join(choices[:maxListed], ", "), len(choices)-maxListed)
	}
	return "choose from " + strings.Join(choices, ", ")
}

// Nearest returns the choice that is a small slip away from word, or "".
func Nearest(word string, choices []string) string {
	word = loosen(word)
	nearest, least := "", max(len(word)/3, min(len(word)/2, 2))+1
	for _, choice := range choices {
		if distance := levenshtein.ComputeDistance(word, loosen(choice)); distance < least {
			nearest, least = choice, distance
		}
	}
	if nearest != "" {
		return nearest
	}
	// Other libraries' names often contain ours, as RandomHorizontalFlip does.
	for _, choice := range choices {
		if loose := loosen(choice); min(len(loose), len(word)) > 3 && len(choice) > len(nearest) &&
			(strings.Contains(word, loose) || strings.HasPrefix(loose, word)) {
			nearest = choice
		}
	}
	return nearest
}

var separators = strings.NewReplacer("_", "", "-", "", " ", "")

func loosen(word string) string { return separators.Replace(strings.ToLower(word)) }
