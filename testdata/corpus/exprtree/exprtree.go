package exprtree

type Node struct {
	Left, Right *Node
	Value       int
}

func Build(depth int) *Node {
	n := &Node{Value: depth}
	if depth > 0 {
		n.Left, n.Right = Build(depth-1), Build(depth-1)
	}
	return n
}

func (n *Node) Sum() int {
	if n == nil {
		return 0
	}
	return n.Value + n.Left.Sum() + n.Right.Sum()
}
