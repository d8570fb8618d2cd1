package yarnrpc

const nodeDecommissioning = 7

// Notice is the ResourceManager's warning of what it will take away.
type Notice struct {
	// Nodes are being decommissioned gracefully.
	Nodes []NodeID
	// Containers will be preempted unless they are given back.
	Containers []ContainerID
}

func (r allocateResponse) notice() (n Notice) {
	for _, node := range r.UpdatedNodes {
		if node.NodeState == nodeDecommissioning {
			n.Nodes = append(n.Nodes, node.NodeID)
		}
	}
	for _, c := range append(r.Preempt.StrictContract.Container, r.Preempt.Contract.Container...) {
		n.Containers = append(n.Containers, c.ID)
	}
	return n
}
