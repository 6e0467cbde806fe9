// Package prefault shortens a start on Linux by about a tenth, and is imported for that alone.
//
// The libraries initialise themselves one after another on a single core, and each page of heap
// that they are the first to touch costs a fault. Here an idle core asks for those pages ahead
// of them. The package imports next to nothing, so that it is among the first to be initialised.
package prefault
