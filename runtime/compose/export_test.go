package compose

// The tests drive a reconciler without the files that Live follows.
type Tree = reconciler

var NewTree = newReconciler

func (t *reconciler) Apply(c *Composition) error {
	_, err := t.apply(c, nil)
	return err
}
