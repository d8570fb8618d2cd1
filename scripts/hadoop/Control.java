import java.io.BufferedReader;
import java.io.OutputStream;
import java.io.PrintStream;
import java.lang.reflect.AccessibleObject;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.FsShell;
import org.apache.hadoop.hdfs.DistributedFileSystem;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.protocol.HdfsConstants.SafeModeAction;
import org.apache.hadoop.hdfs.protocolPB.ClientNamenodeProtocolPB;
import org.apache.hadoop.hdfs.server.namenode.NameNodeAdapter;
import org.apache.hadoop.ipc.ProtobufRpcEngine2;
import org.apache.hadoop.ipc.RPC;
import org.apache.hadoop.ipc.Server;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.security.token.delegation.AbstractDelegationTokenSecretManager;
import org.apache.hadoop.thirdparty.protobuf.BlockingService;
import org.apache.hadoop.thirdparty.protobuf.DescriptorProtos.FileDescriptorSet;
import org.apache.hadoop.thirdparty.protobuf.Descriptors.FileDescriptor;
import org.apache.hadoop.util.ToolRunner;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.NodeId;
import org.apache.hadoop.yarn.api.records.NodeLabel;
import org.apache.hadoop.yarn.server.resourcemanager.RMContext;
import org.apache.hadoop.yarn.server.resourcemanager.rmnode.RMNodeDecommissioningEvent;
import org.apache.hadoop.yarn.server.resourcemanager.rmnode.RMNodeImpl;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CapacityScheduler;

/**
 * Lets tests disturb the cluster, and look at it through Hadoop's own client. A request on the
 * socket "control" is one line of tab-separated words; the reply is "ok" or a stack trace.
 */
final class Control {
  private static final String[] PROTOS = {
    "ipc.protobuf.RpcHeaderProtos", "ipc.protobuf.IpcConnectionContextProtos", "ipc.protobuf.ProtobufRpcEngine2Protos",
    "security.proto.SecurityProtos", "hdfs.protocol.proto.AclProtos", "hdfs.protocol.proto.HdfsProtos",
    "hdfs.protocol.proto.ClientNamenodeProtocolProtos", "hdfs.protocol.proto.ClientDatanodeProtocolProtos",
    "hdfs.protocol.proto.DataTransferProtos", "yarn.proto.YarnProtos", "yarn.proto.YarnServiceProtos",
    "yarn.proto.YarnSecurityTokenProtos",
  };

  private final Cluster cluster;

  Control(Cluster cluster) {
    this.cluster = cluster;
  }

  void serve() throws Exception {
    ServerSocketChannel server = ServerSocketChannel.open(StandardProtocolFamily.UNIX);
    server.bind(UnixDomainSocketAddress.of(cluster.dir.resolve("control")));
    while (true) {
      try (SocketChannel client = server.accept()) {
        String line = new BufferedReader(Channels.newReader(client, StandardCharsets.UTF_8)).readLine();
        PrintStream reply = new PrintStream(Channels.newOutputStream(client), true);
        try {
          run(line.split("\t"));
          reply.print("ok");
        } catch (Exception e) {
          e.printStackTrace(reply);
        }
      }
    }
  }

  private void run(String[] words) throws Exception {
    RMContext rm = cluster.resourceManager().getRMContext();
    switch (words[0]) {
      case "stop-datanode" -> cluster.dataNodes[host(words[1])].shutdown();
      case "start-datanode" -> cluster.startDataNode(host(words[1]));
      case "stop-nodemanager" -> cluster.nodeManagers[host(words[1])].stop();
      case "start-nodemanager" -> cluster.startNodeManager(host(words[1]));
      case "fail-over-namenode" -> cluster.failOverNameNode();
      case "fail-over-resourcemanager" -> cluster.restartResourceManager(true);
      case "restart-resourcemanager" -> cluster.restartResourceManager(false);
      case "preempt" -> {
        CapacityScheduler scheduler = (CapacityScheduler) rm.getScheduler();
        scheduler.markContainerForKillable(scheduler.getRMContainer(ContainerId.fromString(words[1])));
      }
      case "warn-of-preemption" -> {
        CapacityScheduler scheduler = (CapacityScheduler) rm.getScheduler();
        ContainerId id = ContainerId.fromString(words[1]);
        scheduler.markContainerForPreemption(id.getApplicationAttemptId(), scheduler.getRMContainer(id));
      }
      case "decommission" -> { // as "yarn rmadmin -refreshNodes -g" does for a host in the file of excluded ones
        NodeId node = cluster.nodeManagers[host(words[1])].getNMContext().getNodeId();
        ((RMNodeImpl) rm.getRMNodes().get(node)).handle(new RMNodeDecommissioningEvent(node, 3600));
      }
      case "roll-keys" -> onKeys(rm, "rollMasterKey");
      case "activate-keys" -> onKeys(rm, "activateNextMasterKey");
      case "erasure-code" -> {
        DistributedFileSystem fs = (DistributedFileSystem) FileSystem.get(new HdfsConfiguration());
        fs.enableErasureCodingPolicy("XOR-2-1-1024k");
        fs.setErasureCodingPolicy(new org.apache.hadoop.fs.Path(words[1]), "XOR-2-1-1024k");
      }
      case "dfs" -> {
        String[] arguments = Arrays.copyOfRange(words, 1, words.length);
        if (ToolRunner.run(new HdfsConfiguration(), new FsShell(), arguments) != 0) {
          throw new IllegalStateException("hdfs dfs failed; see daemons.log");
        }
      }
      case "lone-namenode" -> Files.writeString(Path.of(words[1]), Cluster.MASTER + ":" + cluster.startLoneNameNode());
      case "restart-lone-namenode" -> {
        cluster.lone.restartNameNode(0, false);
        if (!cluster.lone.getNameNode().isInSafeMode()) {
          throw new IllegalStateException("the NameNode started without safe mode");
        }
      }
      case "lone-safe-mode" -> cluster.lone.getNameNodeRpc().setSafeMode(SafeModeAction.valueOf("SAFEMODE_" + words[1]), false);
      case "label" -> {
        rm.getNodeLabelManager().addToCluserNodeLabels(List.of(NodeLabel.newInstance(words[2], true)));
        rm.getNodeLabelManager().addLabelsToNode(Map.of(NodeId.newInstance(words[1], 0), Set.of(words[2])));
      }
      case "unlabel" -> rm.getNodeLabelManager().replaceLabelsOnNode(Map.of(NodeId.newInstance(words[1], 0), Set.of()));
      case "token-lifetime" -> {
        setOnIssuers(rm, "tokenRenewInterval", Long.parseLong(words[1]));
        setOnIssuers(rm, "tokenMaxLifetime", Long.parseLong(words[2]));
      }
      case "hang-up" -> {
        hangUpOnUsers(cluster.resourceManager().getClientRMService().getServer());
        for (int i = 0; i < 2; i++) {
          hangUpOnUsers(NameNodeAdapter.getRpcServer(cluster.dfs.getNameNode(i)));
        }
      }
      case "descriptors" -> writeDescriptors(Path.of(words[1]));
      case "kerberos-server" -> Files.writeString(Path.of(words[1]), Cluster.MASTER + ":" + startKerberosServer());
      default -> throw new IllegalArgumentException("unknown command " + words[0]);
    }
  }

  private static int host(String name) {
    return List.of(Cluster.HOSTS).indexOf(name);
  }

  /** Does now what the ResourceManager's timers do once a day. */
  private static void onKeys(RMContext rm, String step) throws Exception {
    for (Object keys : List.of(rm.getAMRMTokenSecretManager(), rm.getNMTokenSecretManager())) {
      Method method = keys.getClass().getDeclaredMethod(step);
      method.setAccessible(true);
      method.invoke(keys);
    }
  }

  /** Changes a lifetime, in milliseconds, in each daemon that issues delegation tokens. */
  private void setOnIssuers(RMContext rm, String name, long lifetime) throws Exception {
    Field field = AbstractDelegationTokenSecretManager.class.getDeclaredField(name);
    field.setAccessible(true);
    field.setLong(rm.getRMDelegationTokenSecretManager(), lifetime);
    for (int i = 0; i < 2; i++) {
      field.setLong(NameNodeAdapter.getDtSecretManager(cluster.dfs.getNamesystem(i)), lifetime);
    }
  }

  /** Closes a server's connections, but for those of the daemons, so that their clients must authenticate again. */
  private static void hangUpOnUsers(Server server) throws Exception {
    Method list = Server.class.getDeclaredMethod("getConnections");
    Method close = Server.class.getDeclaredMethod("closeConnection", Server.Connection.class);
    Field user = Server.Connection.class.getDeclaredField("user");
    AccessibleObject.setAccessible(new AccessibleObject[] {list, close, user}, true);
    for (Server.Connection connection : (Server.Connection[]) list.invoke(server)) {
      if (user.get(connection) instanceof UserGroupInformation caller && !caller.getShortUserName().equals("hadoop")) {
        close.invoke(server, connection);
      }
    }
  }

  private static void writeDescriptors(Path file) throws Exception {
    FileDescriptorSet.Builder set = FileDescriptorSet.newBuilder();
    for (String name : PROTOS) {
      Object descriptor = Class.forName("org.apache.hadoop." + name).getMethod("getDescriptor").invoke(null);
      set.addFile(((FileDescriptor) descriptor).toProto());
    }
    try (OutputStream out = Files.newOutputStream(file)) {
      set.build().writeTo(out);
    }
  }

  /** Starts Hadoop's RPC server as a secure NameNode would. It has no keys, so it can only turn clients away. */
  private static int startKerberosServer() throws Exception {
    Configuration conf = new Configuration();
    conf.set("hadoop.security.authentication", "kerberos");
    RPC.setProtocolEngine(conf, ClientNamenodeProtocolPB.class, ProtobufRpcEngine2.class);
    BlockingService nothing = org.apache.hadoop.hdfs.protocol.proto.ClientNamenodeProtocolProtos
        .ClientNamenodeProtocol.newReflectiveBlockingService(null);
    RPC.Server server = new RPC.Builder(conf).setProtocol(ClientNamenodeProtocolPB.class).setInstance(nothing)
        .setBindAddress(Cluster.MASTER).build();
    server.start();
    return server.getPort();
  }
}
