# frozen_string_literal: true

module Groundgate
  # Hands each of the gateway's calls to whatever answers it.
  class Host
    VERSION = 1

    def initialize
      @objects = Objects.new
    end

    def take(call)
      name = call['call']
      start(call) if name == 'start'
      return @link.take(call) if @link

      case name
      when 'start' then GATEWAY.answer(call) { nil }
      when 'load', 'convert', 'process' then answer(call)
      else Thread.new { answer(call) }
      end
    end

    private

    def start(call)
      GATEWAY.fail_with("the host speaks version #{VERSION}, not #{call['version']}") if call['version'] != VERSION
      Loading.use(call['folders'])
      @link = Link.new if call['link']
    end

    def answer(call) = GATEWAY.answer(call) { @objects.public_send(call['call'], call) }
  end

  host = Host.new
  GATEWAY.run { |call| host.take(call) }
end
