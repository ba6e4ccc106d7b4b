# frozen_string_literal: true

require 'cosmos/interfaces/protocols/burst_protocol'

module Cosmos
  # In the older style: it cuts its own frames, and knows nothing of `extra`.
  class SizedProtocol < BurstProtocol
    def initialize = super(2, '0xABCD', true)
    def reduce_to_single_packet = @data.length > 2 && @data.length >= 2 + size ? @data.slice!(0, 2 + size) : :STOP
    def size = @data.getbyte(2)
    def write_data(data) = super(data) + [Crc8.new.calc(data)].pack('C')
  end
end
