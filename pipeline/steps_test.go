package pipeline_test

import (
	"os"
	"testing"

	"github.com/cypherframe/cypherframe/pipeline"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
)

const sales = "city,year,price\nA,1,10\nB,1,5\nA,2,30\nA,2,20\n"

func stepsJob(steps string) string {
	return "version: 1\ntables:\n  towns: {file: towns.csv}\n  t:\n    file: in.csv\n    output: out.csv\n" +
		"    plain_headings: true\n    steps:\n      - " + steps + "\n"
}

func TestEachVerbIsAStep(t *testing.T) {
	t.Parallel()
	for steps, want := range map[string]string{
		"tail: 1":                       "city,year,price\nA,2,20\n",
		"slice: {offset: 1, length: 1}": "city,year,price\nB,1,5\n",
		"slice: {offset: -1}":           "city,year,price\nA,2,20\n",
		"sample: {rows: 4, seed: 1}":    sales,
		"value_counts: city":            "city,count\nA,3\nB,1\n",

		"top: {rows: 1, by: city, sort: price desc}":                   "city,year,price\nA,2,30\nB,1,5\n",
		"pivot: {by: city, on: year, sum: {spent: price}}":             "city,1,2\nA,10,50\nB,5,\n",
		"describe: true\n      - select: [column, q3]":                 "column,q3\ncity,\nyear,2.0\nprice,22.5\n",
		"head: 1\n      - melt: {keep: city, name: k, value: v}":       "city,k,v\nA,year,1\nA,price,10\n",
		"head: 2\n      - join: {table: towns, on: city, kind: outer}": "city,year,price\nA,1,10\nB,1,5\nC,,\n",

		"head: 1\n      - join: {table: towns, kind: cross}": "city,year,price,city_right\nA,1,10,A\nA,1,10,C\n",

		"window: {by: city, sort: year, row_number: n, rank: r, dense_rank: d, shift: {before: {price: 1}}, " +
			"rolling: 2, sum: {s: price}}\n      - drop: [city, year, price]": "n,r,d,before,s\n" +
			"1,1,1,,10\n1,1,1,,5\n2,2,2,10,40\n3,2,2,30,50\n",
		"window: {shift: {s: {price: -1}}}\n      - select: [city, s]":   "city,s\nA,5\nB,30\nA,20\nA,\n",
		"window: {cumulative: true, sum: {s: price}}\n      - select: s": "s\n10\n15\n45\n65\n",
		"filter: city == 'A'\n      - group: {count_values: {a: year}, count_distinct: {b: year}, first: {c: price}, " +
			"last: {d: price}, median: {e: price}, quantile: {f: {price: 0.25}}, std: {g: price}, " +
			"variance: {h: price}, corr: {i: [price, price]}}\n" +
			"      - derive: {i: 'round(i, 6)'}": "a,b,c,d,e,f,g,h,i\n" +
			"3,2,10,20,20.0,15.0,10.0,100.0,1.0\n",
	} {
		t.Run(steps, func(t *testing.T) {
			p := newProject(t, "", "in.csv", sales, "towns.csv", "city\nA\nC\n", "job.yaml", stepsJob(steps))
			p.mustRun()
			Equal(t, string(Must(os.ReadFile(p.path("out.csv")))), want)
		})
	}
}

func TestAStepsNumbersAreTakenAsWrittenOrRefused(t *testing.T) {
	t.Parallel()
	for steps, want := range map[string]string{
		"head: 0":   "head: give a whole number of 1 or more",
		"tail: 2.5": "tail: give a whole number",

		"slice: {length: -1}":                   "length: give a whole number of 0 or more",
		"window: {shift: {s: {price: -1.5}}}":   "price: give a whole number",
		"window: {rolling: 0, sum: {s: price}}": "rolling: give a whole number of 1 or more",
	} {
		_, err := pipeline.Parse("job.yaml", []byte(stepsJob(steps)), nil)
		Fails(t, err, want)
	}
}

func TestAFailedStepIsNamed(t *testing.T) {
	t.Parallel()
	for steps, want := range map[string]string{
		"cast: {city: integer}\n      - sort: price": "job.yaml:9",
		"head: 3\n      - cast: {city: integer}":     "step 2 (Cast)",
		"group: {corr: {r: [price]}}":                "two columns",
		"group: {}":                                  "would leave no column",
		"select: []":                                 "would leave no column",
		"sample: {seed: 1}":                          "rows",
	} {
		p := newProject(t, "", "in.csv", sales, "towns.csv", "city\n", "job.yaml", stepsJob(steps))
		Fails(t, failure(p.run()), want)
	}
}
