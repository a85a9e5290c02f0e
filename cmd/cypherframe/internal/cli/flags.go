package cli

import (
	"encoding/csv"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/cypherframe/cypherframe/internal/base/value"
	"github.com/cypherframe/cypherframe/schema"
)

// This file holds the kinds of flag that the commands share. In a usage text, the word in backquotes names the value.

// listFlag takes names with commas between them. Double quotes keep a comma in a name.
func listFlag(flags *pflag.FlagSet, list *[]string, name, usage string) {
	flags.Func(name, usage, func(text string) error {
		names, err := splitNames(text)
		*list = append(*list, names...)
		return err
	})
}

func splitNames(text string) ([]string, error) {
	reader := csv.NewReader(strings.NewReader(text))
	reader.TrimLeadingSpace, reader.LazyQuotes = true, true
	names, err := reader.Read()
	if err != nil {
		return nil, errors.New("give names with commas between them")
	}
	return names, nil
}

// pairFlag takes NAME=TEXT, once for each name.
func pairFlag[V any](
	flags *pflag.FlagSet, pairs *map[string]V, name, usage string, cut func(string) (string, string, bool),
	parse func(string) (V, error),
) {
	flags.Func(name, usage, func(text string) error {
		key, rest, ok := cut(text)
		if !ok || key == "" {
			form, _ := pflag.UnquoteUsage(flags.Lookup(name))
			return fmt.Errorf("write it as %s", form)
		}
		if _, twice := (*pairs)[key]; twice {
			return fmt.Errorf("%q is given twice", key)
		}
		if *pairs == nil {
			*pairs = map[string]V{}
		}
		var err error
		(*pairs)[key], err = parse(rest)
		return err
	})
}

func cutFirst(text string) (before, after string, found bool) { return strings.Cut(text, "=") }

func cutLast(text string) (before, after string, found bool) {
	at := strings.LastIndex(text, "=")
	return text[:max(at, 0)], text[at+1:], at >= 0
}

func asText(text string) (string, error) { return text, nil }

func castFlag(flags *pflag.FlagSet, casts *map[string]string) {
	pairFlag(flags, casts, "cast", "declare a type, as `COLUMN=TYPE`; repeat for more", cutLast,
		func(name string) (string, error) {
			_, err := schema.ParseType(name)
			return name, err
		})
}

func propertyFlag(flags *pflag.FlagSet, properties *map[string]string, name, usage string) {
	pairFlag(flags, properties, name, usage, cutFirst, asText)
}

// valueFlag takes NAME=JSON. Text that does not begin as JSON does is a string, which spares the quotes around a word.
func valueFlag(flags *pflag.FlagSet, values *map[string]any, name, usage string) {
	pairFlag(flags, values, name, usage, cutFirst, func(text string) (any, error) {
		v, err := value.ParseJSON(text)
		if err != nil && strings.IndexAny(text, `[{"`) != 0 {
			return text, nil
		}
		return v, err
	})
}

// keyFlag takes [PROPERTY=]COLUMN, once for each part of the key.
func keyFlag(flags *pflag.FlagSet, key *schema.Key, name, usage string) {
	flags.Func(name, usage+", as `[PROPERTY=]COLUMN`; repeat for a composite key", func(text string) error {
		property, column, named := cutFirst(text)
		if !named {
			property, column = "", text
		}
		if column == "" {
			return errors.New("write it as [PROPERTY=]COLUMN")
		}
		*key = append(*key, schema.KeyPart{Property: property, Column: column})
		return nil
	})
}

// countFlag takes a number from 1 up. Unset, it leaves the zero that means a default.
func countFlag[N int | int64](flags *pflag.FlagSet, count *N, name, usage string) {
	flags.Func(name, usage, func(text string) error {
		n, err := strconv.Atoi(text)
		*count = N(n)
		if err != nil || n < 1 {
			return errors.New("give a whole number from 1 up")
		}
		return nil
	})
}

func timeFlag(flags *pflag.FlagSet, span *time.Duration, name, usage string) {
	flags.Func(name, usage, func(text string) (err error) {
		*span, err = time.ParseDuration(text)
		if err != nil || *span < 0 {
			return errors.New("give a time such as 30s or 2m")
		}
		return nil
	})
}

// choiceFlag takes one of some words, in any letter case.
func choiceFlag[S ~string](flags *pflag.FlagSet, choice *S, name, usage string, choices ...S) {
	words := value.MapList(choices, func(c S) string { return string(c) })
	flags.Func(name, usage+": "+strings.Join(words, ", "), func(text string) error {
		for _, c := range choices {
			*choice = c
			if strings.EqualFold(text, string(c)) {
				return nil
			}
		}
		return fmt.Errorf("use one of %s", strings.Join(words, ", "))
	})
	flags.Lookup(name).Annotations = map[string][]string{choicesKey: words}
}

const choicesKey = "choices"

// completeChoices has a shell offer those words.
func completeChoices(command *cobra.Command) {
	command.Flags().VisitAll(func(flag *pflag.Flag) {
		if words := flag.Annotations[choicesKey]; words != nil {
			// The flag is there.
			_ = command.RegisterFlagCompletionFunc(flag.Name,
				cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp))
		}
	})
}

// characterFlag takes one character, or the name of one that is awkward to type.
func characterFlag(flags *pflag.FlagSet, character *rune, name, usage string) {
	flags.Func(name, usage, func(text string) (err error) {
		*character, err = value.Character(text)
		return err
	})
}

func labelsFlag(flags *pflag.FlagSet, labels *[]string, name, usage string) {
	flags.Func(name, usage, func(text string) error {
		*labels = append(*labels, splitLabels(text)...)
		return nil
	})
}

// splitLabels reads LABEL:LABEL, with or without a colon before it. \: is a colon within a label.
func splitLabels(text string) []string {
	const split = "\x00" // which no argument can hold
	return strings.Split(strings.NewReplacer(`\:`, ":", ":", split).Replace(strings.TrimPrefix(text, ":")), split)
}
