// Command cnoctl stands in for the programs, which take minutes to build.
package main

var stamp string

func main() { println(stamp) }
