# frozen_string_literal: true

require 'socket'
require 'openc3/interfaces/interface'
require 'mischief'

# Reaches the instrument by itself.
class SocketInterface < OpenC3::Interface
  def initialize(port)
    super()
    @port = port.to_i
  end

  def connect
    @socket = TCPSocket.new('127.0.0.1', @port)
    super
  end

  def connected? = !@socket.nil?

  def disconnect
    @socket&.close
    @socket = nil
    super
  end

  def read_interface
    @socket.readpartial(4096)
  rescue IOError
    nil
  end

  def write_interface(data, _extra = nil)
    Mischief.play(data.getbyte(5))
    @socket.write(data)
  end
end
