// finding: none
// hprof: yes
// jdks: 11 17 21 25
// jars: netty-buffer netty-common netty-transport netty-resolver
// options: -Xmx128m
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.*;
import io.netty.channel.nio.NioEventLoopGroup;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import java.io.DataInputStream;
import java.net.*;

/** Truth: nothing is wrong. Netty echoes for 16 clients, from its pooled direct buffers. */
public class HealthyNetty {
    @ChannelHandler.Sharable
    static class Echo extends ChannelInboundHandlerAdapter {
        @Override
        public void channelRead(ChannelHandlerContext context, Object message) {
            context.writeAndFlush(message);
        }
    }

    static Socket connect(SocketAddress server) {
        try {
            Socket socket = new Socket();
            socket.connect(server);
            return socket;
        } catch (java.io.IOException failure) {
            throw new java.io.UncheckedIOException(failure);
        }
    }

    public static void main(String[] args) throws Exception {
        SocketAddress server = new ServerBootstrap().group(new NioEventLoopGroup(4)).channel(NioServerSocketChannel.class)
                .childHandler(new Echo()).bind(InetAddress.getLoopbackAddress(), 0).sync().channel().localAddress();
        ThreadLocal<Socket> sockets = ThreadLocal.withInitial(() -> connect(server));
        Load.apply(16, 3000, () -> {
            byte[] message = new byte[2000];
            sockets.get().getOutputStream().write(message);
            new DataInputStream(sockets.get().getInputStream()).readFully(message);
            return message;
        });
    }
}
